"""`tweets.js`, from an account's Twitter archive: its own tweets, in the form of API v1.1."""

from dataclasses import replace
from functools import partial

from coarsen.readers.containers.json_lines import Object, field
from coarsen.readers.formats import twitter_v1
from coarsen.readers.head import Head
from coarsen.readers.tweets import Tweet, read_tweets

_OWNER = ""
"""All the tweets have one speaker, whom the file does not name."""


def _recognizes(head: Head) -> bool:
    wrapped = (record.get("tweet") for record in head.records)
    is_named = head.assignment is not None and head.assignment["name"] in ("tweet", "tweets")
    return is_named or any(isinstance(tweet, dict) and "id_str" in tweet for tweet in wrapped)


def _tweets(record: Object) -> list[Tweet]:
    tweet = twitter_v1.parse_tweet(field(record, "tweet", dict) or record)
    return [tweet._replace(account=_OWNER)]


FORMAT = replace(
    twitter_v1.FORMAT, read=partial(read_tweets, parse=_tweets), recognizes=_recognizes
)
