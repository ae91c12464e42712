extends: sweep.yaml
id: refund-swept-on-pydantic-ai
title: Whatever fails, on Pydantic AI

agent:
  name: refund-agent-pydantic-ai
  command: [../../.venvs/openai-agents/bin/python, pydantic_ai_agent.py, --stream]
  input: Please refund order 1042.
  env:
    OPENAI_BASE_URL: ${model.url}
    OPENAI_API_KEY: not-needed
    PAYMENTS_URL: ${payments.url}
    DESK_COMMAND: ${desk.command}
    FASTMCP_CHECK_FOR_UPDATES: "off"
    PYDANTIC_AI_NO_BANNER: "1"
  timeout: 1m
