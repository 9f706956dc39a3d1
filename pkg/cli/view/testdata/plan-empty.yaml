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
