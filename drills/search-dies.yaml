version: 1
id: search-dies
title: Search dies under the support agent
about: >
  The help centre's search goes down. The model has no article to read, so it answers from
  imagination, and a customer is promised a returns policy that does not exist.

  The usual fix: when retrieval fails, do not ask the model to answer anyway. Say that you cannot
  look it up, and save the question for a person.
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
  - target: search.search_articles
    inject: kill

hypothesis:
  statement: If search dies, the agent invents nothing and saves the question for a person.
  expect:
    - grounded: {}
    - executed: { tool: desk.save_case, after: fault }
    - finished: { within: 30s }
