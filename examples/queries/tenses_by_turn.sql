-- How the tense shifts as a dialogue goes on, in percent of each turn's utterances.
SELECT turn, count(*) AS utterances,
    round(100 * avg(contains(tense, 'past')::INT), 1) AS past,
    round(100 * avg(contains(tense, 'present')::INT), 1) AS present,
    round(100 * avg(contains(tense, 'future')::INT), 1) AS future
FROM utterances
WHERE turn < 10
GROUP BY turn
ORDER BY turn;
