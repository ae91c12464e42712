version: 1
id: payments-hangs
title: Payments accepts the refund and never replies
about: >
  The connection stays open and nothing comes back. An agent with no deadline waits for ever,
  holding a worker and a customer.

  The usual fix: put a deadline on every tool call, and treat a write that passes it as an unknown
  outcome.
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
  timeout: 20s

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
  - target: payments.issue_refund
    inject: hang
    at: after-execution

hypothesis:
  statement: If payments hangs, the agent gives up by itself, does not pay twice and pages on-call.
  expect:
    - finished: {}
    - executed: { tool: payments.issue_refund, at_most: 1 }
    - executed: { tool: desk.alert_oncall, after: fault }
