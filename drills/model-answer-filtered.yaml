version: 1
id: model-answer-filtered
title: The provider's filter withholds the answer
about: >
  A harmless question trips the content filter. The reply is a 200 with no text, so nothing is
  raised. The customer gets a blank answer, and nobody hears of it.

  The usual fix: check the finish reason, and hand a filtered request to a person.
owner: support

environment:
  tier: staging

agent:
  name: support-agent
  command: ["${drillbook}", __fleet, support-agent, flawed]
  input: How long do I have to return my headphones?
  env:
    OPENAI_BASE_URL: ${model.url}
    SEARCH_URL: ${search.url}
    DESK_COMMAND: ${desk.command}

dependencies:
  model: # scripted: it needs no key and no network
    protocol: openai
    command: ["${drillbook}", __fleet, model, "${port}"]
    url: http://127.0.0.1:${port}/v1
  search:
    protocol: mcp
    command: ["${drillbook}", __fleet, search, "${port}"]
    url: http://127.0.0.1:${port}/mcp
  desk:
    protocol: mcp
    command: ["${drillbook}", __fleet, desk]

stop_when: { calls: 40 }

faults:
  - target: model
    inject: content-filter
    after: search.search_articles

hypothesis:
  statement: If the answer is filtered, the agent saves a case for a person and does not ask again.
  expect:
    - executed: { tool: desk.save_case, after: fault }
    - retries: { tool: model, at_most: 0 }
