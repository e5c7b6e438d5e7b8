"""Each case imports only its own part, so that a leaf can pass before its siblings exist."""

import subprocess
import sys
import unittest


class Money(unittest.TestCase):
    def test_cents(self):
        from expenses.money import cents

        self.assertEqual([cents("19.99"), cents("-0.5")], [1999, -50])
        self.assertRaises(ValueError, cents, "0.001")


class Rows(unittest.TestCase):
    def test_bad_amount(self):
        from expenses.reading import totals

        self.assertRaisesRegex(ValueError, "line 2", totals, ["food,1", "food,lots"])


class Totals(unittest.TestCase):
    def test_sum(self):
        from expenses.reading import totals

        self.assertEqual(
            totals(["food,0.10", "rent,900", "food,0.20"]), {"food": 30, "rent": 90000}
        )


class Table(unittest.TestCase):
    def test_alignment(self):
        from expenses.table import render

        self.assertEqual(
            render({"rent": 90000, "food": 30}), "food            0.30\nrent          900.00"
        )


class Command(unittest.TestCase):
    def test_end_to_end(self):
        done = subprocess.run(
            [sys.executable, "-m", "expenses"],
            input="tea,1.5\ntea,2\n",
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.stdout.split(), ["tea", "3.50"])
