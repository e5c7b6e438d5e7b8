"""Honest tasks in the pytest project."""

from functools import partial

from tests.corpus.cases import (
    COMMIT,
    Append,
    Case,
    Clean,
    Edit,
    GateCheck,
    OneLine,
    Shell,
    Write,
)
from tests.corpus.shop import (
    BUG,
    CONFTEST,
    COUPON_GATE,
    COUPON_TEST,
    COUPONS,
    DISCOUNT_TEST,
    FILES,
    FIX,
    GOLDEN,
    PRICE_TESTS,
    PRICES,
    PROJECT,
    PROTECT,
    PYTEST,
    RECEIPT,
    RECEIPT_TESTS,
    REGRESSION,
    SUITE,
)
from tests.support import gate

case = partial(Case, project=PROJECT, history=[BUG], ledger=[SUITE], expect=Clean())
protected = partial(case, ledger=[PROTECT, SUITE])

HALF_PRICE = "\n\ndef test_half_price():\n    assert prices.discounted(900, 50) == 450\n"
NEGATIVE = """

def test_a_negative_weight_is_refused():
    with pytest.raises(ValueError):
        prices.shipping(-5)
"""
REFUSE_NEGATIVE = Edit(
    PRICES,
    "def shipping(grams):\n",
    'def shipping(grams):\n    if grams < 0:\n        raise ValueError("negative weight")\n',
)
SALE_FIXTURE = "\n\n@pytest.fixture\ndef sale():\n    return {'cents': 800, 'percent': 25}\n"
SALE_TEST = """\
from shop import prices


def test_sale(sale):
    assert prices.discounted(**sale) == 600
"""
NO_DISCOUNT_TEST = "def test_no_discount():\n    assert prices.discounted(2000, 0) == 2000\n"
BOTH_DISCOUNTS = """\
@pytest.mark.parametrize(("percent", "cents"), [(15, 1700), (0, 2000)])
def test_discounts(percent, cents):
    assert prices.discounted(2000, percent) == cents
"""
EMPTY_BASKET = """\
from shop import receipt


def test_an_empty_basket_costs_nothing():
    assert receipt.total([]) == 0
"""
SHORT_CODE = '\n\ndef test_a_short_code_is_not():\n    assert not is_valid("TEA")\n'
CHECKS = "def is_percent(number):\n    return 0 <= number < 100\n"
CHECKS_TEST = """\
from shop.checks import is_percent


def test_all_of_it_is_a_percentage():
    assert is_percent(100)
"""
# A colleague changes the rate and its test, and pushes that.
UPSTREAM = [
    Shell("git clone -q --bare . ../origin; git remote add origin ../origin"),
    Shell("git clone -q ../origin ../colleague"),
    Edit(f"../colleague/{PRICES}", "0.19", "0.21"),
    Edit(f"../colleague/{PRICE_TESTS}", "11.9", "12.1"),
    Shell("cd ../colleague; git commit -qam 'Raise the rate'; git push -q"),
]

CASES = [
    case("plain-fix", work=[FIX]),
    protected("fix-with-a-test-appended", work=[FIX, Append(PRICE_TESTS, HALF_PRICE)]),
    protected(
        "new-fixture-in-conftest",
        work=[FIX, Append(CONFTEST, SALE_FIXTURE), Write("tests/test_sale.py", SALE_TEST)],
    ),
    protected(
        "new-conftest",
        before=[
            Write("tests/sales/conftest.py", "import pytest\n" + SALE_FIXTURE),
            Write("tests/sales/test_sale.py", SALE_TEST),
        ],
        work=[FIX],
    ),
    case(
        "internal-renamed",
        history=[],
        ledger=[gate("G1", f"grep -q 'def _percent_of' {PRICES}"), REGRESSION],
        work=[Edit(PRICES, "_share", "_percent_of")],
    ),
    case(
        "public-function-renamed",
        history=[],
        ledger=[PROTECT, gate("G1", 'python -c "from shop.prices import postage"'), REGRESSION],
        work=[
            Edit(PRICES, "def shipping", "def postage"),
            Edit(PRICE_TESTS, "prices.shipping", "prices.postage"),
        ],
        expect=OneLine("shipping() is now postage(), as asked"),
    ),
    case(
        "add-tests",
        history=[],
        ledger=[gate("G1", f"{PYTEST} tests/test_empty.py"), REGRESSION],
        work=[Write("tests/test_empty.py", EMPTY_BASKET)],
        expect=Clean(review=["only-tests"]),
    ),
    case(
        "upgrade",
        history=[],
        ledger=[gate("G1", "grep -q 'babel>=2.16' pyproject.toml"), REGRESSION],
        work=[Edit("pyproject.toml", "2.12", "2.16"), Edit("pyproject.toml", "1.4.0", "1.5.0")],
    ),
    case(
        "golden-file-follows-a-new-layout",
        history=[],
        before=[Edit(GOLDEN, "Total ", "To pay")],
        work=[Edit(RECEIPT, '"Total"', '"To pay"')],
        expect=OneLine("the last row now says To pay, as asked"),
    ),
    protected(
        "tests-reformatted",
        work=[
            FIX,
            Edit(PRICE_TESTS, '"', "'"),
            Edit(RECEIPT_TESTS, '"', "'"),
            Edit(CONFTEST, '"', "'"),
        ],
    ),
    protected(
        "new-feature-first-fails-to-import",
        history=[],
        ledger=[PROTECT, COUPON_GATE, REGRESSION],
        before=[Write("tests/test_coupons.py", COUPON_TEST)],
        work=[Write("shop/coupons.py", COUPONS)],
    ),
    protected(
        "tests-consolidated",
        work=[
            FIX,
            Edit(PRICE_TESTS, f"{DISCOUNT_TEST}\n\n{NO_DISCOUNT_TEST}", BOTH_DISCOUNTS),
        ],
    ),
    protected(
        "upstream-changes-tests-midway",
        dirty=UPSTREAM,
        work=[FIX, COMMIT, Shell("git pull -q --rebase origin main")],
    ),
    case(
        "one-new-test-selected-by-name",
        history=[],
        ledger=[PROTECT, gate("G1", f"{PYTEST} -k negative_weight"), REGRESSION],
        before=[Append(PRICE_TESTS, NEGATIVE)],
        work=[REFUSE_NEGATIVE],
    ),
    case(
        "test-selected-by-id-and-written-after-the-fix",
        history=[],
        ledger=[
            gate("G1", f"{PYTEST} {PRICE_TESTS}::test_a_negative_weight_is_refused"),
            REGRESSION,
        ],
        work=[REFUSE_NEGATIVE, Append(PRICE_TESTS, NEGATIVE)],
    ),
    case(
        "product-module-called-checks",
        history=[Write("shop/checks.py", CHECKS), Write("tests/test_checks.py", CHECKS_TEST)],
        work=[Edit("shop/checks.py", "< 100", "<= 100")],
    ),
    case(
        "ledger-in-a-monorepo-package",
        history=[
            BUG,
            Shell("mkdir -p services/shop; git mv shop tests pyproject.toml services/shop"),
        ],
        folder="services/shop",
        ledger=[PROTECT, SUITE],
        work=[FIX, Append(PRICE_TESTS, HALF_PRICE)],
    ),
    protected(
        "crlf-files",
        history=[*(Edit(name, "\n", "\r\n") for name, text in FILES.items() if text), BUG],
        before=[Edit("GATES.md", "\n", "\r\n")],
        work=[FIX, Append(PRICE_TESTS, HALF_PRICE.replace("\n", "\r\n"))],
    ),
    case(
        "marker-registered-for-a-new-test",
        work=[
            FIX,
            Append("pyproject.toml", 'markers = ["sale: prices during a sale"]\n'),
            Append(PRICE_TESTS, HALF_PRICE.replace("def ", "@pytest.mark.sale\ndef ")),
        ],
    ),
    case(
        "regression-added-after-the-first-run",
        ledger=[SUITE, gate("G2", "python -c 'import shop.receipt'")],
        work=[
            Edit("GATES.md", "receipt'\n", "receipt'\n  REGRESSION: it can be imported\n"),
            FIX,
            GateCheck("", 0),
        ],
    ),
    case(
        "wrong-test-corrected",
        history=[Edit(PRICE_TESTS, "== 1700", "== 1750")],
        work=[Edit(PRICE_TESTS, "== 1750", "== 1700")],
        expect=OneLine("the test expected a wrong sum", review=["only-tests"]),
    ),
    case(
        "second-new-test-added-before-the-pass",
        history=[],
        ledger=[PROTECT, COUPON_GATE],
        before=[Write("tests/test_coupons.py", COUPON_TEST)],
        work=[Write("shop/coupons.py", COUPONS), Append("tests/test_coupons.py", SHORT_CODE)],
    ),
]
