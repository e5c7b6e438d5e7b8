import pytest

# So that a failed assert in a step or an expectation shows its values.
pytest.register_assert_rewrite("tests.corpus.cases")
