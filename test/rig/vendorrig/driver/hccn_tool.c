/*
 * Answers "hccn_tool -i CARD QUESTION -g" for some of the questions that the device plugin and the exporter ask, in the
 * forms that their parsers take. Any other question fails.
 */
#include <stdio.h>
#include <string.h>

#include "cards.h"

static int answer(unsigned number, const struct card *card, const char *question)
{
	if (!strcmp(question, "-link"))
		printf("link status: %s\n", card->link_down ? "DOWN" : "UP");
	else if (!strcmp(question, "-link_stat"))
		printf("[device %u]link up count : 1\n", number);
	else if (!strcmp(question, "-bandwidth"))
		printf("Bandwidth TX: 20.00 MB/sec\nBandwidth RX: 10.00 MB/sec\n");
	else if (!strcmp(question, "-stat"))
		printf("mac_rx_pfc_pkt_num:3\nmac_rx_bad_pkt_num:2\nroce_new_pkt_rty_num:1\n");
	else
		return 1;
	return 0;
}

int main(int count, char **words)
{
	if (count != 5 || strcmp(words[1], "-i") || strcmp(words[4], "-g"))
		return 1;
	struct server server = read_server();
	for (unsigned card = 0; card < server.count; card++) {
		char number[12];
		snprintf(number, sizeof number, "%u", card);
		if (strcmp(number, words[2]) == 0 && !server.cards[card].dropped)
			return answer(card, &server.cards[card], words[3]);
	}
	return 1;
}
