-- What do people do with each piece of software? Needs the activity-entity stream.
WITH pairs AS (
    SELECT entity, activity
    FROM utterances, unnest(activity_entity) AS e(entity), unnest(activity_entity) AS a(activity)
    WHERE ends_with(entity, '_entity') AND NOT starts_with(entity, '<')
        AND ends_with(activity, '_activity') AND activity != 'none_activity'
)
SELECT entity, activity, count(*) AS utterances
FROM pairs
GROUP BY entity, activity
ORDER BY utterances DESC, entity, activity
LIMIT 20;
