root: ./data
state: ..
timezone: UTC
refresh: 1m

sources:
  ad:
    files: logs/**/*.log
    format: tsv
    time: ts
    columns: COLUMNS

lookups:
  customers: {file: customers.tsv, key: customer_id}

# A client who comes back in another hour is still one client that day. So unique
# clients cannot be added up, and each length of period counts them from the logs.
datasets:
  hourly:
    from: ad
    every: hour
    sql: &by_segment >
      select customer_id, name, segment, count(*) as impressions,
        count(distinct client_id) as clients, sum(cost) as cost
      from ad left join customers using (customer_id)
      where event = 'impression' group by all order by all
  daily: {from: ad, every: day, sql: *by_segment}
  weekly: {from: ad, every: week, sql: *by_segment}
  spend:
    from: hourly
    every: day
    sql: >
      select customer_id, name, sum(impressions) as impressions, sum(cost) as cost
      from hourly group by all order by all

workbooks:
  statement:
    from: [spend, daily, hourly]
    every: day
    per: customer
    sheets:
      - name: Total
        sql: select name as customer, period::date as day, impressions, cost from spend
      - name: Segments
        sql: select name as customer, segment, impressions, clients, cost from daily order by impressions desc, segment
      - name: Hours
        sql: select name as customer, period as hour, segment, impressions, clients, cost from hourly order by all
