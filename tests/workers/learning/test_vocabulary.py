import numpy as np

from callgauge_workers.extraction import extract
from callgauge_workers.extractors.contract import CallContext, VocabularySettings
from callgauge_workers.extractors.terms import as_terms
from callgauge_workers.learning.vocabulary import Vocabulary
from callgauge_workers.spans import Span


def ngrams(text):
    return extract(None, {"ngrams": [Span()]}, CallContext(transcript=text))["ngrams"][0]


def test_a_term_is_zero_where_its_family_is_known_and_missing_where_it_is_not():
    training = [as_terms([("age", "age", 30), ("city=Rome", "city", 1)])]
    vocabulary = Vocabulary(VocabularySettings(), fixed=("age",)).fit(training)
    unseen = [as_terms([("city=Oslo", "city", 1)]), as_terms([("age", "age", 0)])]
    np.testing.assert_array_equal(
        vocabulary.transform([*training, *unseen]), [[30, 1], [np.nan, 0], [0, np.nan]]
    )


def test_reduced_ngrams_put_a_new_text_beside_those_like_it_in_any_language():
    thanks, complaints = ["どうもありがとう", "ありがとうございます"] * 3, ["全然違います", "違いますよ"] * 3
    vocabulary = Vocabulary(VocabularySettings(components=8)).fit(list(map(ngrams, thanks + complaints)))
    new, like, unlike = vocabulary.transform(
        list(map(ngrams, ["本当にありがとう", thanks[0], complaints[0]]))
    )
    assert np.linalg.norm(new - like) < np.linalg.norm(new - unlike) / 2


def test_too_few_words_to_learn_from_give_columns_of_zeros():
    vectors = Vocabulary(VocabularySettings(components=8)).fit_transform([ngrams("hi"), ngrams("[noise]")])
    np.testing.assert_array_equal(vectors, np.zeros((2, 8)))
