import pytest

from leaderboard.accounts import passwords


@pytest.mark.real_passwords
def test_a_password_is_hashed_with_a_salt_and_at_full_cost():
    first, second = (passwords.hashed("correct horse") for _ in range(2))
    method, cost, *_ = first.split(":")
    assert method == "scrypt" and int(cost) >= 2**15 and first != second
    assert passwords.matches("correct horse", first) and not passwords.matches("correct mouse", first)
