root: share
state: state
archive: {root: archive}
rules: [{path: logs/**, archive: true}]
sources:
  ad: {files: logs/*.log, time: ts, columns: {ts: timestamp, id: int, cost: decimal, country: text}}
lookups:
  customers: {file: customers.tsv, key: id}
datasets:
  hourly: {from: ad, every: hour, sql: "select id, sum(cost) as cost from ad group by all order by id"}
  daily: {from: hourly, every: day, sql: "select name, sum(cost) as cost from hourly join customers using (id) group by all order by name"}
workbooks:
  statement: {from: daily, every: month, sheets: [{name: Costs, sql: "select name, cost from daily order by name"}]}
