from invoices.tax import with_tax

assert with_tax(1000, "FR") == 1200
