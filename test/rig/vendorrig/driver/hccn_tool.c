/* Answers "hccn_tool -i CARD -link -g", which the device plugin and the exporter ask. Any other question fails. */
#include <stdio.h>
#include <string.h>

#include "cards.h"

int main(int count, char **words)
{
	if (count != 5 || strcmp(words[1], "-i") || strcmp(words[3], "-link") || strcmp(words[4], "-g"))
		return 1;
	struct server server = read_server();
	for (unsigned card = 0; card < server.count; card++) {
		char number[12];
		snprintf(number, sizeof number, "%u", card);
		if (strcmp(number, words[2]) == 0 && !server.cards[card].dropped) {
			printf("link status: %s\n", server.cards[card].link_down ? "DOWN" : "UP");
			return 0;
		}
	}
	return 1;
}
