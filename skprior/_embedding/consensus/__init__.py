"""From views, topics and pretrained vectors to an expected score for each word."""
