"""Find the conversations in a channel, by linking each message to the one that it answers.

A window of messages becomes arrays (`window`). Each message gets about twenty candidates for its
parent, itself among them (`candidates`), and a small network scores them (`features`, `network`).
Its choices make draft conversations (`choosing`). A second network scores the likeliest
candidates again, now knowing the draft (`draft`). A long channel is cut up, and the links
of each stretch become dialogues (`stretches`).
"""
