/*
 * A simulated libdcmi.so, the driver's management library. Each card has one chip, so a card's
 * id, logical id and physical id are one number. The programs look up each function by name and
 * tolerate a missing one. A structure lists its fields only as far as they are used here.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "cards.h"

enum { OK = 0, INVALID_ARGUMENT = -8001, NOT_READY = -8012, NOT_SUPPORTED = -8255 };
enum { HEALTHY = 0, MAJOR_ALARM = 2 };
static const uint32_t LINK_DOWN = 0x81078603;

static int has_port(const struct card *card) { return card->address[0] != 0; }

/* LOAD declares "server", and leaves the function unless it has the card. */
#define LOAD(card)                            \
	struct server server = read_server(); \
	if ((unsigned)(card) >= server.count) \
	return INVALID_ARGUMENT

/* ANSWER ends a function that gives one value about a card. */
#define ANSWER(card, result, value) \
	LOAD(card);                 \
	*(result) = (value);        \
	return OK

/* Which cards there are. One that has dropped off the bus stays listed. */

int dcmi_init(void) { return read_server().count ? OK : NOT_READY; }

int dcmi_get_dcmi_version(char *version, int size)
{
	snprintf(version, size, "simulated");
	return OK;
}

int dcmi_get_card_list(int *count, int *cards, int room)
{
	int present = read_server().count;
	for (*count = 0; *count < present && *count < room; ++*count)
		cards[*count] = *count;
	return OK;
}

int dcmi_get_card_num_list(int *count, int *cards, int room) { return dcmi_get_card_list(count, cards, room); }
int dcmi_get_device_num_in_card(int card, int *chips) { ANSWER(card, chips, 1); }
int dcmi_get_device_logic_id(int *logical, int card, int chip) { ANSWER(card, logical, card); }
int dcmi_get_device_phyid_from_logicid(unsigned logical, unsigned *physical) { ANSWER(logical, physical, logical); }
int dcmi_get_device_logicid_from_phyid(unsigned physical, unsigned *logical) { ANSWER(physical, logical, physical); }

int dcmi_get_card_id_device_id_from_logicid(int *card, int *chip, unsigned logical)
{
	*chip = 0;
	ANSWER(logical, card, logical);
}

/* What a card is. */

enum { UNIT_NPU = 0 };

int dcmi_get_device_type(int card, int chip, int *unit) { ANSWER(card, unit, UNIT_NPU); }
int dcmi_get_device_board_info(int card, int chip, unsigned *board) { ANSWER(card, board, server.board); }
int dcmi_get_mainboard_id(int card, int chip, unsigned *mainboard) { ANSWER(card, mainboard, 0); }

struct chip_info {
	char type[32], name[32], version[32];
	unsigned ai_cores;
};

int dcmi_get_device_chip_info(int card, int chip, struct chip_info *info)
{
	LOAD(card);
	*info = (struct chip_info){.type = "Ascend", .version = "V1", .ai_cores = server.ai_cores};
	memcpy(info->name, server.chip, sizeof info->name);
	return OK;
}

int dcmi_get_device_chip_info_v2(int card, int chip, struct chip_info *info) { return dcmi_get_device_chip_info(card, chip, info); }

int dcmi_get_product_type(int card, int chip, char *product, int size)
{
	LOAD(card);
	if (!server.product[0])
		return NOT_SUPPORTED;
	snprintf(product, size, "%s", server.product);
	return OK;
}

struct pci_info {
	unsigned vendor, subsystem_vendor, device, subsystem_device, domain, bus;
};

int dcmi_get_device_pcie_info_v2(int card, int chip, struct pci_info *info)
{
	ANSWER(card, info, ((struct pci_info){.vendor = 0x19e5, .device = server.pci_device, .bus = card + 1}));
}

struct die_id {
	unsigned words[5];
};

int dcmi_get_device_die_v2(int card, int chip, int kind, struct die_id *id) { ANSWER(card, id, ((struct die_id){{1, 2, 3, 4, card}})); }

/* Slices. The driver keeps them, so the library asks for them over a socket. slices.go answers, and says the same in Go. */

#define SLICES_SOCKET "/usr/local/Ascend/driver/simulated-slices"
enum { MAX_SLICES = 16 };
enum { LIST, CREATE, DESTROY };

struct slice_request {
	uint32_t verb, card, id;
	char template[32];
};

/* After CREATE it holds only the new slice. */
struct slice_reply {
	uint32_t failed, count;
	struct slice {
		uint32_t id, ai_cores;
		char template[16];
	} slices[MAX_SLICES];
};

static struct slice_reply ask_driver(struct slice_request request)
{
	struct slice_reply reply = {0};
	struct sockaddr_un address = {AF_UNIX, SLICES_SOCKET};
	int driver = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int answered = connect(driver, (struct sockaddr *)&address, sizeof address) == 0 &&
		       send(driver, &request, sizeof request, MSG_NOSIGNAL) == sizeof request &&
		       recv(driver, &reply, sizeof reply, MSG_WAITALL) == sizeof reply;
	close(driver);
	return answered ? reply : (struct slice_reply){.failed = 1};
}

/* The real library saves each slice for the next boot, and gives it up if it cannot. */
static int can_save_slices(void) { return access("/etc/vnpu.cfg", W_OK) == 0 && access("/run/vnpu_cfg_lock", W_OK) == 0; }

struct wanted_slice {
	unsigned id, group;
	char template[32];
};

int dcmi_create_vdevice(int card, int chip, struct wanted_slice *wanted, unsigned *id)
{
	if (!can_save_slices())
		return NOT_READY;
	struct slice_request request = {.verb = CREATE, .card = card};
	memcpy(request.template, wanted->template, sizeof request.template);
	struct slice_reply reply = ask_driver(request);
	*id = reply.slices[0].id;
	return reply.failed ? INVALID_ARGUMENT : OK;
}

int dcmi_set_destroy_vdevice(int card, int chip, unsigned id)
{
	return ask_driver((struct slice_request){.verb = DESTROY, .card = card, .id = id}).failed ? INVALID_ARGUMENT : OK;
}

enum { VIRTUAL_DEVICES = 52, ONE_SLICE = 0, TOTAL_RESOURCES = 1, FREE_RESOURCES = 2, SLICE_ACTIVITY = 5 };

struct total_resources {
	unsigned slices, ids[32];
	uint8_t skipped[76];
	float ai_cores;
};

struct slice_info {
	unsigned id, padding;
	char template[16];
	uint8_t skipped[88];
	float ai_cores;
};

static int describe_slices(int card, unsigned ai_cores, unsigned question, void *answer, unsigned size)
{
	unsigned id = *(unsigned *)answer;
	memset(answer, 0, size);
	if (question == FREE_RESOURCES)
		return OK;
	struct slice_reply reply = ask_driver((struct slice_request){.verb = LIST, .card = card});
	if (reply.failed)
		return NOT_READY;
	if (question == TOTAL_RESOURCES) {
		struct total_resources *total = answer;
		for (total->ai_cores = ai_cores; total->slices < reply.count; total->slices++)
			total->ids[total->slices] = reply.slices[total->slices].id;
		return OK;
	}
	if (question != ONE_SLICE && question != SLICE_ACTIVITY)
		return NOT_SUPPORTED;
	for (struct slice *slice = reply.slices; slice < reply.slices + reply.count; slice++) {
		if (slice->id != id)
			continue;
		struct slice_info *info = answer;
		*info = (struct slice_info){.id = id, .ai_cores = slice->ai_cores};
		memcpy(info->template, slice->template, sizeof info->template);
		return OK;
	}
	return INVALID_ARGUMENT;
}

enum { CHIP_FACTS = 12, SUPER_POD = 1 };

struct super_pod {
	unsigned device_id, scale, id, server;
};

/* There is one super pod. */
int dcmi_get_device_info(int card, int chip, int subject, unsigned question, void *answer, unsigned *size)
{
	LOAD(card);
	if (subject == CHIP_FACTS && question == SUPER_POD && server.place_in_super_pod) {
		unsigned place = server.place_in_super_pod;
		*(struct super_pod *)answer = (struct super_pod){.device_id = place * MAX_CARDS + card, .id = 1, .server = place};
		return OK;
	}
	return subject == VIRTUAL_DEVICES ? describe_slices(card, server.ai_cores, question, answer, *size) : NOT_SUPPORTED;
}

struct address {
	uint8_t bytes[16];
	int is_v6;
};

int dcmi_get_device_ip(int card, int chip, int port_kind, int port, struct address *address, struct address *mask)
{
	LOAD(card);
	if (address->is_v6 || !has_port(&server.cards[card]) || server.cards[card].no_address)
		return NOT_SUPPORTED;
	memcpy(address->bytes, server.cards[card].address, 4);
	*mask = (struct address){{255, 255, 0, 0}};
	return OK;
}

/* Readings, of an idle card. */

int dcmi_get_device_temperature(int card, int chip, int *celsius) { ANSWER(card, celsius, 40); }
int dcmi_get_device_voltage(int card, int chip, unsigned *hundredths) { ANSWER(card, hundredths, 85); }
int dcmi_get_device_power_info(int card, int chip, int *tenths_of_watts) { ANSWER(card, tenths_of_watts, 900); }
int dcmi_mcu_get_power_info(int card, int *tenths_of_watts) { ANSWER(card, tenths_of_watts, 600); }
int dcmi_get_device_ecc_info(int card, int chip, int memory, int *enabled) { ANSWER(card, enabled, 1); }
int dcmi_get_device_frequency(int card, int chip, int part, unsigned *megahertz) { ANSWER(card, megahertz, 1800); }
int dcmi_get_device_utilization_rate(int card, int chip, int part, unsigned *percent) { ANSWER(card, percent, 0); }
int dcmi_get_device_resource_info(int card, int chip, void *processes, int *count) { ANSWER(card, count, 0); }
int dcmi_get_device_hbm_info(int card, int chip, unsigned long long *megabytes) { ANSWER(card, megabytes, server.memory_mb); }
int dcmi_get_device_memory_info_v3(int card, int chip, unsigned long long *megabytes) { ANSWER(card, megabytes, server.memory_mb); }

/* Health. The getters and the events tell the same story. */

enum { PROBE_ANSWERED = 0, PROBE_UNREACHABLE = 3 };

int dcmi_get_device_network_health(int card, int chip, int *result)
{
	ANSWER(card, result, server.cards[card].link_down ? PROBE_UNREACHABLE : PROBE_ANSWERED);
}

int dcmi_get_device_errorcode_v2(int card, int chip, int *count, unsigned *codes, unsigned room)
{
	LOAD(card);
	*count = 0;
	if (server.cards[card].dropped)
		return NOT_READY;
	if (server.cards[card].fault)
		codes[(*count)++] = server.cards[card].fault;
	if (server.cards[card].link_down)
		codes[(*count)++] = LINK_DOWN;
	return OK;
}

int dcmi_get_device_health(int card, int chip, unsigned *health)
{
	int count = 0;
	unsigned codes[2];
	int result = dcmi_get_device_errorcode_v2(card, chip, &count, codes, 2);
	*health = count ? MAJOR_ALARM : HEALTHY;
	return result;
}

struct event {
	int kind, padding;
	uint32_t code;
	uint16_t card;
	uint8_t module[4];
	uint8_t severity, raised;
	uint8_t skipped[340];
};

struct filter {
	unsigned long long flags;
	uint8_t skipped[40];
};

static void (*subscriber)(struct event *);

static void announce_change(unsigned card, uint32_t old_code, uint32_t new_code)
{
	if (old_code == new_code)
		return;
	if (old_code)
		subscriber(&(struct event){.code = old_code, .card = card, .severity = MAJOR_ALARM, .raised = 0});
	if (new_code)
		subscriber(&(struct event){.code = new_code, .card = card, .severity = MAJOR_ALARM, .raised = 1});
}

static uint32_t link_code(const struct card *card) { return card->link_down ? LINK_DOWN : 0; }

static void *watch(void *unused)
{
	for (struct server before = read_server();; usleep(200 * 1000)) {
		struct server now = read_server();
		for (unsigned card = 0; card < now.count; card++) {
			announce_change(card, before.cards[card].fault, now.cards[card].fault);
			announce_change(card, link_code(&before.cards[card]), link_code(&now.cards[card]));
		}
		before = now;
	}
	return NULL;
}

/* The one subscriber hears of every card, which is what the device plugin asks for. */
int dcmi_subscribe_fault_event(int card, int chip, struct filter filter, void (*handler)(struct event *))
{
	if (subscriber)
		return OK;
	subscriber = handler;
	pthread_t thread;
	return pthread_create(&thread, NULL, watch, NULL) ? NOT_READY : OK;
}
