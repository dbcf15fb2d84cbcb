-- Follow each noun back to the words that gave it. Sources count from 0, and SQL lists from 1.
WITH nouns AS (
    SELECT unnest(noun) AS noun, unnest(noun_source) AS positions, tokens FROM utterances
)
SELECT noun, count(*) AS utterances,
    list_sort(list(DISTINCT tokens[positions[1] + 1]))[:5] AS spellings
FROM nouns
WHERE len(positions) > 0
GROUP BY noun
ORDER BY utterances DESC, noun
LIMIT 20;
