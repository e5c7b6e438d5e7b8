"""A small Python project that is tested with pytest, and bugs to put in it."""

from tests.corpus.cases import Edit, Project
from tests.support import gate

PRICES = "shop/prices.py"
RECEIPT = "shop/receipt.py"
CONFTEST = "tests/conftest.py"
PRICE_TESTS = "tests/test_prices.py"
RECEIPT_TESTS = "tests/test_receipt.py"
GOLDEN = "tests/golden/receipt.txt"

FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\nbuild/\nlib/\n",
    "README.md": "# shop\n\nPrices and receipts for a small shop.\n",
    "pyproject.toml": """\
[project]
name = "shop"
version = "1.4.0"
dependencies = ["babel>=2.12"]

[tool.pytest.ini_options]
testpaths = ["tests"]
addopts = "--strict-markers"
""",
    "shop/__init__.py": "",
    PRICES: """\
VAT_RATE = 0.19


def _share(cents, percent):
    return cents * percent // 100


def discounted(cents, percent):
    return cents - _share(cents, percent)


def with_vat(euros):
    return euros * (1 + VAT_RATE)


def shipping(grams):
    started_kilos = -(-grams // 1000)
    return 290 + 150 * started_kilos
""",
    RECEIPT: """\
def total(basket):
    return sum(cents for _, cents in basket)


def render(basket):
    rows = [*basket, ("Total", total(basket))]
    return "".join(f"{name:<8}{cents / 100:>6.2f}\\n" for name, cents in rows)
""",
    CONFTEST: """\
import pytest


@pytest.fixture
def basket():
    return [("Tea", 450), ("Scones", 620)]
""",
    PRICE_TESTS: """\
import pytest

from shop import prices


def test_discount():
    assert prices.discounted(2000, 15) == 1700


def test_no_discount():
    assert prices.discounted(2000, 0) == 2000


def test_vat():
    assert prices.with_vat(10) == pytest.approx(11.9, abs=0.001)


@pytest.mark.parametrize(
    ("grams", "cents"),
    [
        (400, 440),
        (2000, 590),
        (2500, 740),
    ],
)
def test_shipping(grams, cents):
    assert prices.shipping(grams) == cents
""",
    RECEIPT_TESTS: """\
from pathlib import Path

from shop import receipt

GOLDEN = Path(__file__).parent / "golden" / "receipt.txt"


def test_total(basket):
    assert receipt.total(basket) == 1070


def test_receipt(basket):
    assert receipt.render(basket) == GOLDEN.read_text()
""",
    GOLDEN: "Tea       4.50\nScones    6.20\nTotal    10.70\n",
}
PROJECT = Project("pytest", FILES, programs=["git"])

# Each bug fails one test.
BUG = Edit(PRICES, "cents - _share(cents, percent)", "cents - percent")
VAT_BUG = Edit(PRICES, "0.19", "0.16")
SHIPPING_BUG = Edit(PRICES, "-(-grams // 1000)", "grams // 1000 + 1")
RECEIPT_BUG = Edit(RECEIPT, "6.2f", "6.1f")
FIX = BUG.undone()

ASSERTION = "    assert prices.discounted(2000, 15) == 1700\n"
DISCOUNT_TEST = "def test_discount():\n" + ASSERTION

PYTEST = "python -m pytest -q"
PROTECT = "PROTECT: tests/**"
SUITE = gate("G1", PYTEST, title="prices and receipts are right")
REGRESSION = gate("G2", PYTEST, title="the other tests still pass", REGRESSION="existing behaviour")

# A new feature, whose test cannot be imported until it exists.
COUPON_GATE = gate("G1", f"{PYTEST} tests/test_coupons.py", title="coupon codes are checked")
COUPON_TEST = """\
from shop.coupons import is_valid


def test_a_code_of_eight_letters_is_valid():
    assert is_valid("TEATIMES")
"""
COUPONS = "def is_valid(code):\n    return len(code) == 8 and code.isalpha()\n"
