---
login:
  hosts:
    ridge-login:
  vars:
    site_targets:
      - {name: batch, partition: main, account: physics, time: "00:05:00"}
    site_policies:
      - {name: plain, accepted: true}
      - {name: mining, options: {comment: mining}, refused: no mining here}
      - {name: quick, options: {comment: quick}, changed: {TimeLimit: "3"}}
      - {name: long, options: {time: "5:00:00"}, refused: QOSMaxWallDurationPerJobLimit}
      - {name: wide, options: {nodes: 50}, accepted: true}
