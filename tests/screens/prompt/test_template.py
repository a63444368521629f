import shutil

import pytest

from screens.prompt.prompter import Prompter, Turn
from vga_common.errors import InputError

TEMPLATE = (
    "{% for turn in messages %}{% generation %}{{ turn.content[0].text }}{% endgeneration %}{% break %}"
    "{% endfor %}{% if mood %}{{ '/' + mood }}{% endif %}{{ eos_token if not add_generation_prompt }}"
)


@pytest.fixture(scope="module")
def prompter(tiny, tmp_path_factory):
    folder = shutil.copytree(tiny, tmp_path_factory.mktemp("models") / "model")
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return Prompter(folder)


def test_only_the_templates_own_options_reach_it_and_they_stay_text(prompter):
    options = {
        "mood": "<image>",
        "messages": 1,
        "add_generation_prompt": False,
        "eos_token": "a",
        "max_length": 1,
    }
    prompt = prompter.build([Turn("user", ("Hi",))], 4096, options=options)
    assert prompt.variables == {"mood": "<\u200bimage>"}
    assert prompter.template.render(prompt) == "Hi/<\u200bimage>"


def test_an_option_of_the_wrong_type_is_the_callers_error(prompter):
    with pytest.raises(InputError, match="chat template refuses"):
        prompter.build([Turn("user", ("Hi",))], 4096, options={"mood": 3})
