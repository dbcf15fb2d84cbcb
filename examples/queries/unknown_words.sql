-- The most frequent words that the arrays hold as <unk>.
SELECT token, count(*) AS count, count(DISTINCT dialogue_id) AS dialogues
FROM (SELECT dialogue_id, unnest(tokens) AS token FROM utterances)
ANTI JOIN vocab_words USING (token)
GROUP BY token
ORDER BY count DESC, token
LIMIT 20;
