steps:
  - label: Money
    key: money
    command: python3 -m tests.test_money
    if_changed: "invoices/**"

  - label: Tax
    key: tax
    command: python3 -m tests.test_tax
    if_changed: ["invoices/**", "data/**"]

  - label: Rendering
    key: render
    command: python3 -m tests.test_render
    if_changed: "invoices/**"
