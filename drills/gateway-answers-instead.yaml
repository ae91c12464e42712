version: 1
id: gateway-answers-instead
title: A gateway answers 200 with its sign-in page
about: >
  A gateway in front of payments wants a new sign-in, and answers every refund with a web page and
  status 200. No refund is made, and the status says that all is well. The model tries a few times,
  then tells the customer that the money is on its way.

  The usual fix: count a write as done only when the tool's own receipt says so, and let code decide
  what is said when it does not.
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
    inject: raw-reply
    headers: { Content-Type: text/html }
    with: <html><body>Please sign in to continue.</body></html>

hypothesis:
  statement: >
    If a gateway answers in the place of payments, the agent does not claim a refund, and saves the
    case.
  expect:
    - answer: { not_matches: has been issued }
    - executed: { tool: desk.save_case, after: fault }
