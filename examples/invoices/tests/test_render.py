from invoices.render import line

assert line("Tea", 350) == "Tea.............3.50"
