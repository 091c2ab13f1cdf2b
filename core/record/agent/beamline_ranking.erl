%% Keeps the greatest few of very many.
-module(beamline_ranking).
-export([new/1, add/3, subjects/1]).
-export_type([ranking/0]).

%% The room that is left, and the entries with the least first.
-opaque ranking() :: {non_neg_integer(), [{integer(), term()}]}.

-spec new(pos_integer()) -> ranking().
new(Count) ->
    {Count, []}.

%% A size of 0 or less is not ranked.
-spec add(integer(), term(), ranking()) -> ranking().
add(Size, _, Ranking) when Size =< 0 -> Ranking;
add(Size, _, {0, [{Least, _} | _]} = Ranking) when Size =< Least -> Ranking;
add(Size, Subject, {0, [_ | Others]}) -> {0, lists:merge([{Size, Subject}], Others)};
add(Size, Subject, {Room, Entries}) -> {Room - 1, lists:merge([{Size, Subject}], Entries)}.

-spec subjects(ranking()) -> list().
subjects({_, Entries}) ->
    [Subject || {_, Subject} <- Entries].
