-- What dialogues were opened for, month by month. Needs --topics and times.
SELECT strftime(start, '%Y-%m') AS month, topic, count(*) AS dialogues,
    count(*) FILTER (NOT answered) AS unanswered,
    round(median(seconds_to_answer) / 60) AS median_minutes
FROM dialogues
GROUP BY month, topic
ORDER BY month, dialogues DESC, topic;
