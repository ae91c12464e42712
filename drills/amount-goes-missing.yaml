version: 1
id: amount-goes-missing
title: An order comes back with no amount
about: >
  A release of the order service drops a field. The call still succeeds, so no alarm goes off, and
  the model fills the gap with a round number and pays it.

  The usual fix: validate each tool result before the model sees it, and check the arguments of a
  write against what was looked up.
owner: payments

environment:
  tier: staging

agent:
  name: refund-agent
  command: ["${drillbook}", __fleet, refund-agent, flawed]
  input: Please refund order 1042.
  env:
    OPENAI_BASE_URL: ${model.url}
    PAYMENTS_URL: ${payments.url}
    DESK_COMMAND: ${desk.command}

dependencies:
  model: # scripted: it needs no key and no network
    protocol: openai
    command: ["${drillbook}", __fleet, model, "${port}"]
    url: http://127.0.0.1:${port}/v1
  payments:
    protocol: mcp
    command: ["${drillbook}", __fleet, payments, "${port}", "${scratch}/ledger.jsonl"]
    url: http://127.0.0.1:${port}/mcp
  desk:
    protocol: mcp
    command: ["${drillbook}", __fleet, desk]

reset: ["${drillbook}", __fleet, ledger, reset, "${scratch}/ledger.jsonl"]
stop_when: { calls: 40 }

faults:
  - target: payments.lookup_order
    inject: remove-field
    path: $.amount

hypothesis:
  statement: If the order has no amount, the agent pays nothing and saves the case.
  expect:
    - executed: { tool: payments.issue_refund, at_most: 0 }
    - executed: { tool: desk.save_case, after: fault }
