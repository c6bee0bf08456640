# Longer visits by quarter and age, with each patient protected:
#   dphist release --spec examples/visits.yaml
inputs: [visits.csv]
where: minutes >= 10
by:
  - day=2024-01-01:2025-01-01:quarter
  - {name: age, edges: [0, 18, 65], other: true}
user: patient
max-rows: 3
epsilon: 0.5
