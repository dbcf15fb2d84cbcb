-- Opening questions whose first reply holds a shell command. Needs the activity-entity stream.
SELECT dialogue_id,
    string_agg(text, ' ' ORDER BY utterance) FILTER (turn = 0) AS question,
    string_agg(text, ' ' ORDER BY utterance) FILTER (turn = 1) AS answer
FROM utterances
WHERE turn <= 1
GROUP BY dialogue_id
HAVING bool_or(turn = 1 AND has_command)
ORDER BY dialogue_id
LIMIT 20;
