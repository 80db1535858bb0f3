import shutil

from builders import numbered_video, walking_boxes

from touchline.core.detection.finetune.report import Check, Report, TuneSettings
from touchline.core.detection.settings import STARTER
from touchline.core.domain.clip import Origin, Run
from touchline.core.video.source import open_video
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.model_cards import shipped_cards
from touchline.core.workspace.models import detectors, new_detector_path


def test_every_shipped_model_has_a_card_on_the_page(open_page):
    cards = shipped_cards()
    assert {file for card in cards for file in card.weights} == set(STARTER.parent.glob("*.safetensors"))
    shown = [text.value for text in open_page("models").markdown]
    assert all(f"**{card.title}**" in shown for card in cards)


def test_the_form_shows_the_division_and_queues_the_job(workspace, tmp_path, open_page):
    clip = add_video(workspace, open_video(numbered_video(tmp_path / "a.mp4")), name="Derby")
    truth = workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Ground truth"), walking_boxes())
    page = open_page("models")
    page.multiselect[0].select(truth.id).run()
    assert any("**Checked on** Derby" in caption.value for caption in page.caption)
    next(button for button in page.button if button.label == "Fine-tune").click().run()
    (job,) = workspace.jobs.active()
    assert (job.task, job.params["train"]) == ("fine_tune", [truth.id])
    page.multiselect[1].select(truth.id).run()
    assert "both trained and checked" in page.warning[0].value


def test_a_fine_tuned_detector_shows_its_scores_and_can_be_renamed_deleted_and_put_back(workspace, open_page):
    path = new_detector_path(workspace, "Ours")
    checks = [Check(step=0, map50=80, map50_95=14), Check(step=2, map50=99, map50_95=70)]
    report = Report(
        base="starter", settings=TuneSettings(steps=2), trained_on=["A"], checked_on=["B"], losses=[3, 2], checks=checks
    )
    report.write(path.with_suffix(".json"))
    shutil.copyfile(STARTER, path)
    page = open_page("models")
    assert [metric.value for metric in page.metric] == ["14.0 → 70.0", "80.0 → 99.0"]
    assert len(page.get("plotly_chart")) == 2
    next(field for field in page.text_input if field.value == "Ours").set_value("Night games")
    next(button for button in page.button if button.label == "Save").click().run()
    assert list(detectors(workspace)) == ["starter", "Night games"]
    next(button for button in page.button if button.label == "Move to the trash").click().run()
    assert list(detectors(workspace)) == ["starter"]
    assert any("detector was deleted" in text.value for text in open_page("models", detector="Night games").markdown)
    next(button for button in page.button if button.label == "Undo").click().run()
    assert any("Put back the detector Night games" in text.value for text in page.markdown)
    assert [metric.value for metric in page.metric] == ["14.0 → 70.0", "80.0 → 99.0"]
