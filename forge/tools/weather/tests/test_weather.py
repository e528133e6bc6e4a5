import pytest

from ..tool.weather import WeatherTool, WeatherToolConfig, WeatherToolInputSchema, describe_weather_code
from ._loopback import Response, server_fixture  # noqa: F401

FRANCE = {"name": "Paris", "latitude": 48.9, "longitude": 2.3, "admin1": "Île-de-France", "country": "France"}
TEXAS = {
    "name": "Paris",
    "latitude": 33.7,
    "longitude": -95.6,
    "admin1": "Texas",
    "admin2": "Lamar",
    "country_code": "US",
}
FORECAST = {
    "timezone": "America/Chicago",
    "current": {"time": "2026-07-01T12:00", "temperature_2m": 91.4, "is_day": 1, "weather_code": 0},
    "daily": {"time": ["2026-07-01", "2026-07-02"], "temperature_2m_max": [95, None], "weather_code": [95, None]},
    "hourly": {"time": ["2026-07-01T00:00"], "temperature_2m": [None], "precipitation_probability": [20]},
}


@pytest.fixture
def weather(server):
    def geocode(request):
        known = {"Paris": [FRANCE, TEXAS], "Paris, Texas": [TEXAS], "Paris, TX": [TEXAS]}
        places = known.get(request.query["name"])
        return Response(json={"generationtime_ms": 1} | ({"results": places} if places else {}))

    urls = {
        "geocoding_url": server.route("/search", geocode),
        "forecast_url": server.route("/forecast", Response(json=FORECAST)),
    }

    def run(location, api_key="", **fields):
        tool = WeatherTool(WeatherToolConfig(**urls, api_key=api_key, retry_delay=0))
        return tool.run(WeatherToolInputSchema(location=location, **fields))

    return run


def test_a_forecast_in_imperial_units(weather, server):
    output = weather("Paris, Texas", units="imperial", forecast_days=2, include_hourly=True)
    assert (output.region, output.timezone, output.units["wind_speed"]) == ("Texas", "America/Chicago", "mph")
    now = output.current
    assert (now.temperature, now.is_day, now.weather_description, now.humidity) == (91.4, True, "Clear sky", None)
    days = [(day.temperature_max, day.weather_description) for day in output.daily]
    assert days == [(95, "Thunderstorm"), (None, None)]
    assert (output.hourly[0].temperature, output.hourly[0].precipitation_probability) == (None, 20)
    sent = server.requests[-1].query
    assert (sent["latitude"], sent["timezone"], sent["forecast_days"]) == ("33.7", "auto", "2")
    assert (sent["temperature_unit"], sent["wind_speed_unit"], sent["precipitation_unit"]) == (
        "fahrenheit",
        "mph",
        "inch",
    )
    assert sent["hourly"] == "temperature_2m,precipitation_probability,weather_code"


@pytest.mark.parametrize("location", ["Paris, TX", "Paris,TX, USA", "Paris Texas", "Paris, U.S.A.", "Paris, lamar"])
def test_ways_to_name_the_lesser_paris(weather, location):
    assert weather(location).latitude == 33.7


def test_namesakes(weather):
    output = weather("Paris")
    assert (output.country, output.other_matches, output.hourly) == ("France", ["Paris, Texas"], [])
    assert weather("Paris, ile-de-france").country == "France"
    output = weather("Paris, Japan")
    assert (output.error_code, output.latitude) == ("not_found", None)
    assert "Paris, Texas" in output.error


@pytest.mark.parametrize(
    "text", ["-33.9,-70.6", " −33.9 ; −70.6 ", "33.9° S, 70.6° W", "(-33.9, -70.6)", "-33.9 -70.6"]
)
def test_coordinates_need_no_geocoder(weather, server, text):
    output = weather(text)
    assert (output.latitude, output.longitude) == WeatherTool.parse_latlon(text) == (-33.9, -70.6)
    assert [request.path for request in server.requests] == ["/forecast"]


@pytest.mark.parametrize("text", ["91,0", "0,181", " , "])
def test_bad_locations(weather, server, text):
    assert (weather(text).error_code, WeatherTool.parse_latlon(text), server.requests) == ("invalid_input", None, [])


@pytest.mark.parametrize("text", ["114 55", "75001", "1000-001"])
def test_postcodes_are_not_coordinates(weather, server, text):
    weather(text)
    assert server.requests[0].query["name"] == text


def test_nulls_anywhere(weather, server):
    current = {"time": "2026-07-01T12:00", "temperature_2m": None, "is_day": None}
    server.route("/forecast", Response(json={"current": current, "daily": {"time": ["2026-07-01"], "sunset": None}}))
    output = weather("0,0", include_hourly=True)
    assert (output.error, output.current.temperature, output.daily[0].sunset) == (None, None, None)


def test_broken_json_is_fetched_again_but_a_spent_limit_is_not(weather, server):
    spent = Response(json={"error": True, "reason": "Daily API request limit exceeded for hush"}, status=429)
    server.route("/forecast", Response('{"current": Unexpected error'), Response(json=FORECAST), spent)
    assert weather("0,0").error is None
    output = weather("0,0", api_key="hush")
    assert (output.error_code, len(server.requests), server.requests[-1].query["apikey"]) == ("rate_limited", 3, "hush")
    assert "Daily API request limit exceeded for ***" in output.error


def test_an_unknown_code_is_named():
    assert describe_weather_code(4) == "Unknown weather code 4"
