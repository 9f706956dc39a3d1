formatVersion: 1
pools: []
summary:
  pools: 0
  changes: 0
  create: 0
  update: 0
  delete: 0
  machinesDeleted: 0
  problems: 0
  warnings: 0
  machines:
    before: 0
    after: 0
    replaced: 0
  machinesAdded: 0
  machinesRemoved: 0
