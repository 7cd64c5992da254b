"""Published prices."""

from burnish.state.usage import Price

# Where LangChain's name for a provider differs from the price list's.
_PROVIDERS = {
    "azure_openai": "azure",
    "bedrock": "aws",
    "bedrock_converse": "aws",
    "google_genai": "google",
    "google_vertexai": "google",
    "mistralai": "mistral",
    "xai": "x-ai",
}
_SAMPLE = 1000


def published_price(provider: str | None, name: str) -> Price | None:
    if provider == "local":
        return Price(input=0, output=0)
    from genai_prices import Usage, calc_price

    sample = Usage(input_tokens=_SAMPLE, output_tokens=_SAMPLE)
    try:
        bill = calc_price(sample, name, provider_id=provider and _PROVIDERS.get(provider, provider))
    except LookupError:
        return None
    scale = 1_000_000 // _SAMPLE
    return Price(input=float(bill.input_price * scale), output=float(bill.output_price * scale))
