"""What users run today: sacremoses, then spaCy's tagger.

python -m benchmarks.baseline moses|spacy INPUT
"""

import sys
from pathlib import Path

from sacremoses import MosesTokenizer

from benchmarks.large_input import dialogues_in


def main(last_step: str, path: str) -> None:
    moses = MosesTokenizer(lang="en")
    texts = (text for texts in dialogues_in(Path(path)) for text in texts)
    utterances = (moses.tokenize(text, escape=False) for text in texts)
    if last_step == "spacy":
        import spacy

        pipeline = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
        documents = (spacy.tokens.Doc(pipeline.vocab, words=words) for words in utterances)
        utterances = ([word.tag_ for word in document] for document in pipeline.pipe(documents))
    sys.stdout.writelines(" ".join(words) + "\n" for words in utterances)


if __name__ == "__main__":
    main(*sys.argv[1:])
