-- What do each brand's customers talk about, month by month? Needs roles and times, as in twcs.
WITH brands AS (
    SELECT dialogue_id, arg_min(author, utterance) AS brand
    FROM utterances
    WHERE role = 'assistant'
    GROUP BY dialogue_id
), mentions AS (
    -- The chains of a thread share tweets, and each must count once.
    SELECT DISTINCT brand, strftime(time, '%Y-%m') AS month, word, message_id
    FROM utterances JOIN brands USING (dialogue_id), unnest(noun) AS n(word)
    WHERE role = 'user' AND NOT ends_with(word, '_tenses') AND word != 'no_nouns'
)
SELECT brand, month, word AS noun, count(*) AS tweets
FROM mentions
GROUP BY brand, month, word
QUALIFY row_number() OVER (PARTITION BY brand, month ORDER BY tweets DESC, word) <= 5
ORDER BY brand, month, tweets DESC, noun;
