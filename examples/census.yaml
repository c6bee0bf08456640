# The axes of a table of the synthetic census; see docs/tutorials/census.md.
by:
  - levels: [region, district]
    tree:
      Coast: [Harbour, Mill]
      Hills: [Orchard, Quarry, Ridge]
  - age=0:18:45:65:80:inf
  - health=Good,Fair,Poor
