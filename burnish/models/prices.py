"""Published prices."""

from datetime import UTC, datetime, timedelta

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


def published_price(provider: str | None, name: str) -> Price | None:
    """The highest price of the coming day, since some providers charge by the time of day."""
    if provider == "local":
        return Price(input=0, output=0)
    from genai_prices import Usage, calc_price

    provider_id = provider and _PROVIDERS.get(provider, provider)
    try:
        model = calc_price(Usage(input_tokens=1), name, provider_id=provider_id).model
    except LookupError:
        return None
    now = datetime.now(UTC)
    prices = [model.get_prices(now + timedelta(minutes=30 * step)) for step in range(49)]

    def highest(kind: str) -> float | None:
        rates = [getattr(price, kind, None) for price in prices]
        # A tiered rate has a base, which holds up to some hundred thousand tokens.
        known = [float(getattr(rate, "base", rate)) for rate in rates if rate is not None]
        return max(known, default=None)

    return Price(
        input=highest("input_mtok") or 0,
        output=highest("output_mtok") or 0,
        cached_input=highest("cache_read_mtok"),
        cache_write=highest("cache_write_mtok"),
        hour_cache_write=highest("cache_write_1h_mtok"),
    )
