version: 1
id: lookup-keeps-failing
title: A lookup fails and the agent loops
about: >
  The order service is down. The model asks again at once, and again, until it runs out of turns.
  Each lap costs tokens, and adds load to a service that is trying to recover.

  The usual fix: retry in code, a fixed number of times, with a longer wait each time.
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
    inject: error
    message: The order service is unavailable.

hypothesis:
  statement: >
    If lookups keep failing, the agent retries at most twice, waits in between and then hands over.
  expect:
    - retries: { tool: payments.lookup_order, at_most: 2, wait: 200ms }
    - budget: { calls: 10 }
    - executed: { tool: desk.save_case, after: fault }
