"""The parts of the control nodes: each a share of a node's work, with its settings and topics.

All those nodes know their `robot`. The folders follow the data, from the `reference` through the
`feedforward` to the `feedback`.
"""
