"""The four tasks and nine rubrics of ETS Research Report RR-17-20. The figures are its Table 1's."""

from dataclasses import dataclass
from typing import NamedTuple


class State(NamedTuple):
    name: str
    needs_understanding: bool
    prompt: str
    answer: str


@dataclass(frozen=True)
class Task:
    name: str
    calls: int
    turn_seconds: float
    handling_mean: float
    handling_deviation: float
    states: tuple[State, ...]


_FOOD = (State("offer", True, "would you like a slice of cake", "no thank you i have just had lunch"),)
_INTERVIEW = (
    State("welcome", False, "thanks for coming in today", "thank you for having me"),
    State("position", True, "are you looking for full time work", "yes full time would suit me"),
    State("education", False, "tell me about your studies", "i have a degree in business"),
    State("last_job", False, "what did you do in your last job", "i looked after customer accounts"),
    State("teamwork", True, "do you prefer working alone or in a team", "i work best in a team"),
    State("strengths", False, "what are you good at", "i stay calm and keep things in order"),
    State("start_date", True, "could you start next month", "yes i could start then"),
    State("questions", False, "is there anything you want to ask", "when will i hear from you"),
)
_PIZZA = (
    State("greeting", True, "hello i want to order a pizza", "sure is that for pickup or delivery"),
    State("delivery", True, "delivery please", "what size would you like"),
    State("size", True, "a large one", "and which toppings"),
    State("toppings", True, "mushrooms and olives", "anything to drink with that"),
    State("drinks", True, "no thanks", "where should we bring it"),
    State("address", True, "to the library's front desk", "how would you like to pay"),
    State("payment", True, "in cash", "it will be there in half an hour"),
)
_MEETING = (
    State("greeting", False, "hi what can i do for you", "i was hoping we could meet this week"),
    State("topic", False, "sure what is it about", "i want to go over the slides"),
    State("day", False, "which day did you have in mind", "would friday work for you"),
    State("time", False, "friday is fine at what time", "how about noon"),
    State("place", False, "and where shall we meet", "in the small meeting room"),
    State("materials", False, "should i prepare anything", "please read the draft first"),
)
TASKS = (
    Task("food offer", 303, 4.0, 45.8, 18.7, _FOOD),
    Task("job interview", 225, 9.1, 299.2, 111.9, _INTERVIEW),
    Task("pizza service", 313, 4.1, 139.9, 65.2, _PIZZA),
    Task("meeting request", 292, 5.1, 77.8, 31.4, _MEETING),
)
EXPERTS_TASK = "pizza service"

QUESTIONS = {
    "experience": "How good was the caller's experience of the call?",
    "engagement": "How engaged was the caller?",
    "intelligibility": "How clearly could the system be heard?",
    "audio_quality": "How clear is the caller's sound?",
    "video_quality": "How good is the caller's picture: its lighting, sharpness and framing?",
    "latency": "How promptly did the system reply?",
    "cooperation": "How willing was the caller to work with the system?",
    "system_performance": "How well did the system's replies meet the caller's expectations?",
    "understanding": "How well did the system understand the caller?",
}
CALLER_RUBRICS = (
    "experience",
    "engagement",
    "intelligibility",
    "latency",
    "system_performance",
    "understanding",
)
EXPERT_RUBRICS = ("experience", "engagement", "audio_quality", "video_quality", "latency", "cooperation")
