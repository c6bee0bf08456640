# Patients of each clinic, from the synthetic visits; see docs/tutorials/weekly.md.
by: ["clinic=Harbour,Mill,Orchard,Quarry,Ridge"]
user: patient
max-rows: 1
