"""The readings that a forecast holds, and Open-Meteo's names for them."""

from pydantic import Field

from ._base import BaseIOSchema

_WMO_CODES = {
    0: "Clear sky",
    1: "Mainly clear",
    2: "Partly cloudy",
    3: "Overcast",
    45: "Fog",
    48: "Depositing rime fog",
    51: "Light drizzle",
    53: "Moderate drizzle",
    55: "Dense drizzle",
    56: "Light freezing drizzle",
    57: "Dense freezing drizzle",
    61: "Slight rain",
    63: "Moderate rain",
    65: "Heavy rain",
    66: "Light freezing rain",
    67: "Heavy freezing rain",
    71: "Slight snow fall",
    73: "Moderate snow fall",
    75: "Heavy snow fall",
    77: "Snow grains",
    80: "Slight rain showers",
    81: "Moderate rain showers",
    82: "Violent rain showers",
    85: "Slight snow showers",
    86: "Heavy snow showers",
    95: "Thunderstorm",
    96: "Thunderstorm with slight hail",
    99: "Thunderstorm with heavy hail",
}
_VARIABLES = {
    "temperature": "temperature_2m",
    "temperature_max": "temperature_2m_max",
    "temperature_min": "temperature_2m_min",
    "humidity": "relative_humidity_2m",
    "wind_speed": "wind_speed_10m",
    "wind_speed_max": "wind_speed_10m_max",
    "wind_direction": "wind_direction_10m",
}


def describe_weather_code(code: int | None) -> str | None:
    """A WMO weather code in words."""
    return None if code is None else _WMO_CODES.get(code, f"Unknown weather code {code}")


def variables(reading: type[BaseIOSchema]) -> dict[str, str]:
    """The fields of a reading that are asked of Open-Meteo, each with its name there."""
    derived = ("time", "date", "weather_description")
    return {name: _VARIABLES.get(name, name) for name in reading.model_fields if name not in derived}


class WeatherCurrent(BaseIOSchema):
    """The weather now. A value that the service lacks is null."""

    time: str = Field(description="The local time of the reading.")
    temperature: float | None = Field(default=None, description="The air temperature.")
    apparent_temperature: float | None = Field(default=None, description="What the temperature feels like.")
    humidity: int | None = Field(default=None, description="Relative humidity, in percent.")
    wind_speed: float | None = Field(default=None, description="The wind's speed.")
    wind_direction: int | None = Field(default=None, description="Where the wind comes from, in degrees from north.")
    precipitation: float | None = Field(default=None, description="Rain and snow in the past quarter of an hour.")
    weather_code: int | None = Field(default=None, description="The WMO weather code.")
    weather_description: str | None = Field(default=None, description="The weather in words.")
    is_day: bool | None = Field(default=None, description="Whether the sun is up.")


class WeatherDay(BaseIOSchema):
    """The forecast for one day. A value that the service lacks is null."""

    date: str = Field(description="The local date.")
    temperature_max: float | None = Field(default=None, description="The highest temperature.")
    temperature_min: float | None = Field(default=None, description="The lowest temperature.")
    apparent_temperature_max: float | None = Field(default=None, description="The warmest that it feels.")
    apparent_temperature_min: float | None = Field(default=None, description="The coldest that it feels.")
    precipitation_sum: float | None = Field(default=None, description="The day's rain and snow.")
    precipitation_probability_max: int | None = Field(
        default=None, description="The highest chance of rain or snow, in percent."
    )
    weather_code: int | None = Field(default=None, description="The WMO code of the day's most severe weather.")
    weather_description: str | None = Field(default=None, description="That weather in words.")
    sunrise: str | None = Field(default=None, description="The local time of sunrise.")
    sunset: str | None = Field(default=None, description="The local time of sunset.")
    wind_speed_max: float | None = Field(default=None, description="The highest wind speed.")


class WeatherHour(BaseIOSchema):
    """The forecast for one hour. A value that the service lacks is null."""

    time: str = Field(description="The local time.")
    temperature: float | None = Field(default=None, description="The air temperature.")
    precipitation_probability: int | None = Field(default=None, description="The chance of rain or snow, in percent.")
    weather_code: int | None = Field(default=None, description="The WMO weather code.")
    weather_description: str | None = Field(default=None, description="The weather in words.")
