import sys

from expenses.reading import totals
from expenses.table import render

print(render(totals(sys.stdin)))
