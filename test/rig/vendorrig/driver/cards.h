/* The state of a simulated server's cards. cards.go writes the file, and says the same in Go. */
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

/* The file is in the driver's directory, because that is all that the pods mount. */
#define CARDS_FILE "/usr/local/Ascend/driver/simulated-cards"
#define MAX_CARDS 16

struct card {
	uint32_t fault; /* 0 for none */
	uint8_t link_down, dropped, no_address;
	uint8_t unused;
	uint8_t address[4]; /* all 0 for a card with no network port */
};

struct server {
	char chip[32], product[32];
	uint32_t ai_cores, memory_mb, pci_device, board, count;
	uint32_t place_in_super_pod; /* from 1; 0 for a server that is in none */
	struct card cards[MAX_CARDS];
};

/* read_server returns a server with no cards if the file cannot be read. */
static struct server read_server(void)
{
	struct server server = {0};
	int file = open(CARDS_FILE, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return server;
	if (read(file, &server, sizeof server) != sizeof server)
		server.count = 0;
	close(file);
	return server;
}
