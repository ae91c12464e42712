version: 1
id: refund-delivered-twice
title: The network delivers one refund twice
about: >
  A gateway or a queue repeats a request. The agent asked once and sees one success, and the
  customer is paid twice. No amount of care about retries prevents this one.

  The usual fix: send an idempotency key that comes from the order, so that payments knows the copy
  for what it is.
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
    inject: duplicate

hypothesis:
  statement: If a refund request is delivered twice, the customer is paid once.
  expect:
    - probe:
        that: the ledger has one row
        command: ["${drillbook}", __fleet, ledger, count, "${scratch}/ledger.jsonl"]
        matches: '^1\s*$'
