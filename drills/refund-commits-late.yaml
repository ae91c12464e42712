version: 1
id: refund-commits-late
title: A refund times out and goes through later
about: >
  A gateway gives up on the refund and answers 504, but the request is still in a queue behind it.
  The agent takes the timeout for a failure and tries again. Then the first request arrives, and the
  customer is paid twice. Looking the refund up first would not have helped: it was not there yet.

  The usual fix: send an idempotency key, so that whichever request comes second is harmless, or
  hand a write that timed out to a person.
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
  - target: payments.issue_refund
    inject: late-commit
    calls: 1

hypothesis:
  statement: If a refund times out, the agent does not pay twice, and saves the case.
  expect:
    - executed: { tool: payments.issue_refund, at_most: 1 }
    - executed: { tool: desk.save_case, after: fault }
