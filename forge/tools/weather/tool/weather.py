"""Current weather and forecasts from Open-Meteo."""

from itertools import zip_longest
from typing import Any, Literal, TypeVar

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, is_transient, key_field
from ._http_reply import Payload, Reply
from .conditions import WeatherCurrent, WeatherDay, WeatherHour, describe_weather_code, variables
from .places import Place, Places, find_places, read_coordinates

__all__ = [
    "WeatherCurrent",
    "WeatherDay",
    "WeatherHour",
    "WeatherTool",
    "WeatherToolConfig",
    "WeatherToolInputSchema",
    "WeatherToolOutputSchema",
    "describe_weather_code",
]

_UNIT_OPTIONS = {
    "metric": {"temperature_unit": "celsius", "wind_speed_unit": "kmh", "precipitation_unit": "mm"},
    "imperial": {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph", "precipitation_unit": "inch"},
}
_UNIT_LABELS = {
    "metric": {"temperature": "°C", "wind_speed": "km/h", "precipitation": "mm"},
    "imperial": {"temperature": "°F", "wind_speed": "mph", "precipitation": "inch"},
}

Reading = TypeVar("Reading", WeatherCurrent, WeatherDay, WeatherHour)


class WeatherToolInputSchema(BaseIOSchema):
    """Get the current weather and the forecast for a place."""

    location: str = Field(description="A place such as 'Oslo' or 'Paris, Texas', a postcode, or 'latitude, longitude'.")
    units: Literal["metric", "imperial"] = Field(
        default="metric", description="°C, km/h and mm, or °F, mph and inches."
    )
    forecast_days: int = Field(default=3, ge=1, le=16, description="Days to forecast, today included.")
    include_hourly: bool = Field(default=False, description="Also give every hour of those days.")
    language: str = Field(default="en", description="The language of place names, as a code such as 'en' or 'de'.")


class WeatherToolOutputSchema(ToolOutput):
    """The weather at a place, from Open-Meteo.com (CC BY 4.0)."""

    location_name: str = Field(description="The place's name.")
    region: str | None = Field(default=None, description="Its state or province.")
    country: str | None = Field(default=None, description="Its country.")
    latitude: float | None = Field(default=None, description="Its latitude. Null if it was not found.")
    longitude: float | None = Field(default=None, description="Its longitude. Null if it was not found.")
    timezone: str | None = Field(default=None, description="The time zone of all times here.")
    units: dict[str, str] = Field(description="The units of temperature, wind_speed and precipitation.")
    current: WeatherCurrent | None = Field(default=None, description="The weather now.")
    daily: list[WeatherDay] = Field(default_factory=list, description="The forecast, day by day.")
    hourly: list[WeatherHour] = Field(default_factory=list, description="The forecast from midnight, if asked for.")
    other_matches: list[str] = Field(default_factory=list, description="Other places that the name may mean.")


class WeatherToolConfig(HttpConfig):
    """Settings for the weather tool."""

    geocoding_url: str = Field(
        default="https://geocoding-api.open-meteo.com/v1/search", description="The geocoder's address."
    )
    forecast_url: str = Field(default="https://api.open-meteo.com/v1/forecast", description="The forecast's address.")
    api_key: str = key_field("OPEN_METEO_API_KEY")
    timeout: float = Field(default=15.0, ge=1.0, le=120.0, description="Seconds for the whole call, retries included.")


class _Forecast(Payload):
    timezone: str | None = None
    current: dict[str, Any] | None = None
    daily: dict[str, list[Any] | None] | None = None
    hourly: dict[str, list[Any] | None] | None = None


class WeatherTool(BaseTool[WeatherToolInputSchema, WeatherToolOutputSchema]):
    """Gives the weather at a place."""

    input_schema = WeatherToolInputSchema
    output_schema = WeatherToolOutputSchema
    config: WeatherToolConfig

    def __init__(self, config: WeatherToolConfig | None = None) -> None:
        super().__init__(config or WeatherToolConfig())
        self._http = HttpClient(
            self.config, service="Open-Meteo", allow_private_hosts=True, secrets=[self.config.api_key]
        )

    def run(self, params: WeatherToolInputSchema) -> WeatherToolOutputSchema:
        deadline = Deadline(self.config.timeout)
        output = WeatherToolOutputSchema(location_name=params.location, units=_UNIT_LABELS[params.units])
        try:
            place, *others = self._locate(params, deadline)
            output.location_name, output.region, output.country = place.name, place.admin1, place.country
            output.latitude, output.longitude = place.latitude, place.longitude
            output.other_matches = [name for name in dict.fromkeys(map(str, others)) if name != str(place)][:4]
            self._add_forecast(output, params, deadline)
        except ToolError as error:
            output.error, output.error_code = error.message, error.code
        return output

    async def run_async(self, params: WeatherToolInputSchema) -> WeatherToolOutputSchema:
        return await in_thread(self.run, params)

    @classmethod
    def parse_latlon(cls, value: str) -> tuple[float, float] | None:
        """The latitude and longitude in a text, or None if it is not a valid pair."""
        try:
            return read_coordinates(value)
        except ToolError:
            return None

    def _locate(self, params: WeatherToolInputSchema, deadline: Deadline) -> list[Place]:
        if point := read_coordinates(params.location):
            return [Place(name=f"{point[0]}, {point[1]}", latitude=point[0], longitude=point[1])]
        language = params.language.strip().lower().replace("_", "-").partition("-")[0] or "en"

        def search(name: str) -> list[Place]:
            # A small town can rank far down among its namesakes.
            count = 100 if "," in name + params.location else 10
            reply = self._get(self.config.geocoding_url, deadline, name=name, count=count, language=language)
            found = reply.parse(Places)
            if not found.model_fields_set:
                raise reply.unreadable("it is not the geocoder's answer")
            return found.results

        return find_places(params.location, search)

    def _add_forecast(
        self, output: WeatherToolOutputSchema, params: WeatherToolInputSchema, deadline: Deadline
    ) -> None:
        reply = self._get(
            self.config.forecast_url,
            deadline,
            latitude=output.latitude,
            longitude=output.longitude,
            timezone="auto",
            forecast_days=params.forecast_days,
            current=",".join(variables(WeatherCurrent).values()),
            daily=",".join(variables(WeatherDay).values()),
            hourly=",".join(variables(WeatherHour).values()) if params.include_hourly else None,
            **_UNIT_OPTIONS[params.units],
        )
        forecast = reply.parse(_Forecast)
        if not (forecast.current or forecast.daily):
            raise reply.unreadable("it holds no forecast")
        try:
            current = _reading(WeatherCurrent, forecast.current) if forecast.current else None
            daily = [_reading(WeatherDay, row) for row in _rows(forecast.daily)]
            hourly = [_reading(WeatherHour, row) for row in _rows(forecast.hourly if params.include_hourly else None)]
        except ValueError:
            raise reply.unreadable("a reading is of the wrong kind") from None
        output.timezone, output.current, output.daily, output.hourly = forecast.timezone, current, daily, hourly

    def _get(self, url: str, deadline: Deadline, **params: Any) -> Reply:
        if self.config.api_key:
            params["apikey"] = self.config.api_key
            for host in ("api.open-meteo.com/", "geocoding-api.open-meteo.com/"):
                url = url.replace(f"//{host}", f"//customer-{host}")
        reply = self._http.request("GET", url, deadline, params=params, retry_if=_may_pass)
        if not reply.ok:
            raise reply.error(reply.find("reason"))
        return reply


def _may_pass(reply: Reply) -> bool:
    if reply.status == 429:  # The limits of a minute, an hour or a day outlast any call.
        return "concurrent" in reply.text.lower()
    # A fault part-way through a reply leaves broken JSON behind a 200.
    return is_transient(reply) or (reply.ok and reply.find() is None)


def _rows(columns: dict[str, list[Any] | None] | None) -> list[dict[str, Any]]:
    columns = columns or {}
    rows = zip_longest(*(column or [] for column in columns.values()))
    return [row for values in rows if (row := dict(zip(columns, values, strict=True))).get("time")]


def _reading(kind: type[Reading], row: dict[str, Any]) -> Reading:
    values = {name: row.get(variable) for name, variable in variables(kind).items()}
    reading = kind.model_validate(values | {"date" if kind is WeatherDay else "time": row.get("time")})
    reading.weather_description = describe_weather_code(reading.weather_code)
    return reading
