"""Asks Bedrock one question with boto3: signed_client.py URL."""

import os
import sys

import boto3

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
client = boto3.client(
    "bedrock-runtime",
    endpoint_url=sys.argv[1],
    region_name="us-east-1",
    aws_access_key_id="test",
    aws_secret_access_key="made-up",
)
reply = client.converse(modelId="us.m:0", messages=[{"role": "user", "content": [{"text": "Hi."}]}])
print(reply["output"]["message"]["content"][0]["text"], end="")
