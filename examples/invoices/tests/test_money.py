from invoices.money import share, spell

assert share(250, 19) == 48
assert spell(1205) == "12.05"
